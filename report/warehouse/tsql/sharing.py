"""Signs in to the store's database with its URL's own login or, if it has none, with a reader's."""

import re
from collections.abc import Iterable
from typing import cast

import sqlalchemy as sa

from report.model.copying import replace
from report.model.errors import UsageError
from report.warehouse.connecting import _from_target, _from_url
from report.warehouse.target import Target
from report.warehouse.tsql.login import _authentication
from report.warehouse.tsql.warehouse import Tsql

_ODBC_KEYWORD = re.compile(r"([^=;]+)=\s*(?:\{((?:[^}]|\}\})*)\}|([^;]*))")
_LOGIN = ("uid", "pwd", "authentication", "trusted_connection")
# These belong to one server, so that a check of its certificate that was waived is not waived for another.
_TLS = ("encrypt", "trustservercertificate", "trust_cert", "hostnameincertificate", "servercertificate")
_OWN_LOGIN = "Give the store's URL a login of its own: USER:PASSWORD@, or a method such as ?authentication=CLI."


def sign_in(url: sa.URL, readers: Iterable[Target | sa.URL]) -> Tsql:
    """`readers` holds the profile's output or the URL of each warehouse. It is read only if a login is needed."""
    own = _keywords(url)
    if "odbc_connect" in own or "dsn" in own or (url.drivername == "mssql+pyodbc" and not url.database):
        return cast(Tsql, _from_url(url))
    if not url.host or not url.database:
        raise UsageError("The store's URL needs a server and a database, as in mssql://SERVER/DATABASE.")
    method = own.get("authentication", "").lower()
    # The drivers know these methods. The others are a profile's.
    if (method and not method.startswith(("activedirectory", "sqlpassword"))) or "access_token" in own:
        return _with_profile(url, Target({"type": "sqlserver"}, "The store's URL"))
    if own.keys() & _LOGIN:
        return cast(Tsql, _from_url(url))
    candidates = sorted(filter(_is_tsql, readers), key=lambda each: _server(each) != _server(url))
    if not candidates:
        # Through pyodbc, a URL without a login stands for the Windows account.
        if "driver" in own:
            return cast(Tsql, _from_url(url))
        raise UsageError(f"The store has no login, and there is no T-SQL profile or URL to take one from. {_OWN_LOGIN}")
    reader = candidates[0]
    if _has_sql_password(reader) and _server(reader) != _server(url):
        raise UsageError(f"The warehouse's SQL password is not sent to the store's server, {url.host}. {_OWN_LOGIN}")
    return _with_profile(url, reader) if isinstance(reader, Target) else _with_url(url, reader)


def _with_profile(url: sa.URL, reader: Target) -> Tsql:
    own = _keywords(url)
    dropped = {"host", "port", *(() if _server(reader) == _server(url) else _TLS)}
    if "trustservercertificate" in own:
        dropped.add("trust_cert")
    if "driver" in own or "+" in url.drivername:
        dropped |= {"backend", *(() if url.drivername == "mssql+pyodbc" else ("driver",))}
    fields = {name.lower(): value for name, value in reader.fields.items() if name.lower() not in dropped}
    # The default method depends on the driver, which may change here.
    return cast(Tsql, _from_target(replace(reader, fields=fields | {"authentication": _method(reader)} | own)))


def _with_url(url: sa.URL, reader: sa.URL) -> Tsql:
    wanted = [*_LOGIN, *(_TLS if _server(reader) == _server(url) else ())]
    if url.drivername in ("mssql", "mssql+pyodbc"):
        wanted.append("driver")
    taken = {name: value for name, value in _keywords(reader).items() if name in wanted}
    user, password = taken.pop("uid", None), taken.pop("pwd", None)
    query = taken | {name.lower(): value for name, value in url.query.items()}
    return cast(Tsql, _from_url(url.set(username=user, password=password, query=query)))


def _keywords(url: sa.URL) -> dict[str, str]:
    """Return all that the URL says, as ODBC keywords in lower case."""
    server = f"{url.host},{url.port}" if url.port else url.host
    found = {"server": server, "database": url.database, "uid": url.username, "pwd": url.password}
    found |= {name.lower(): values[-1] for name, values in url.normalized_query.items()}
    for name, braced, bare in _ODBC_KEYWORD.findall(found.get("odbc_connect") or ""):
        found[name.strip().lower()] = braced.replace("}}", "}") or bare.strip()
    return {name: value for name, value in found.items() if value}


def _is_tsql(reader: Target | sa.URL) -> bool:
    if isinstance(reader, Target):
        return reader.required("type").strip().lower() in ("fabric", "sqlserver")
    return reader.get_backend_name() == "mssql" and bool(reader.host or reader.query)


def _server(source: Target | sa.URL) -> tuple[str, str]:
    """Return the host and the port. Another port on the same host is another server."""
    if isinstance(source, Target):
        written, usual_port = source.text("server", "host") or "", source.number("port", default=0) or 1433
    else:
        written, usual_port = _keywords(source).get("server", ""), 1433
    host, _, port = written.strip().lower().removeprefix("tcp:").partition(",")
    return host, port.strip() or ("" if "\\" in host else str(usual_port))


def _method(reader: Target) -> str:
    return _authentication(reader, reader.required("type").strip().lower())


def _has_sql_password(reader: Target | sa.URL) -> bool:
    """The password of an Entra user or application goes to Entra, and the server sees only a token."""
    if isinstance(reader, Target):
        return _method(reader).strip().lower().removeprefix("activedirectory") == "sql"
    keywords = _keywords(reader)
    return "pwd" in keywords and not keywords.get("authentication", "").lower().startswith("activedirectory")
