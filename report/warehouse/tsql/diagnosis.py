"""What T-SQL errors mean. They are told apart by number, as both drivers raise transient faults as ProgrammingError."""

import re

from report.model.copying import replace
from report.warehouse.base import LOCKED, TIMED_OUT, ErrorDiagnosis

_BUSY = ErrorDiagnosis("the service is busy or being updated", "Run again in a few minutes.", transient=True)
_LOST = ErrorDiagnosis("the connection was lost", "Check the network and the service, then run again.", transient=True)
_UNREACHABLE = ErrorDiagnosis(
    "the server cannot be reached",
    "Check the server's name and port. For Fabric, port 1433 must be open to the Power BI and SQL service tags.",
)
_NO_DRIVER = ErrorDiagnosis(
    "the ODBC driver is not installed",
    "Install it, or name no driver and run: pip install 'dqreport[fabric]'",
)
_NO_LIBRARIES = ErrorDiagnosis(
    "mssql-python's driver lacks a system library",
    "On Debian or Ubuntu, run: apt-get install libltdl7 libkrb5-3 libgssapi-krb5-2. "
    "On Red Hat, install libtool-ltdl and krb5-libs; on macOS, openssl.",
)
_CHANGED = ErrorDiagnosis(
    "a table was changed while it was being read", "Run again once dbt has finished.", transient=True
)
_NO_DATABASE = ErrorDiagnosis(
    "the database cannot be opened", "Check its name, letter case included, and access to it."
)
_REFUSED = ErrorDiagnosis(
    "the login was refused",
    "Check the authentication method and its password, secret or token. In Fabric, the identity needs access to the "
    "workspace or warehouse, and a service principal must be allowed to use Fabric APIs.",
)
_UNTRUSTED = ErrorDiagnosis(
    "the server's certificate is not trusted",
    "Install its authority's certificate. For a server of your own, trust_cert: true in the profile or "
    "TrustServerCertificate=yes in the URL skips the check.",
)
_DENIED = ErrorDiagnosis(
    "permission was denied", "Grant SELECT on Elementary's schema; in Fabric, the Viewer role has it."
)

# These words are decisive whatever the number: Fabric reports several faults as a failed login.
_BY_TEXT = {
    "system update": _BUSY,
    "paused": ErrorDiagnosis("the Fabric capacity is paused", "Resume it, then run again."),
    "system limit": ErrorDiagnosis(
        "the workspace is over a limit", "Have its administrator reduce its warehouses or the identity's Entra groups."
    ),
    "database was not found": _NO_DATABASE,
    # Azure also says this while it moves a database.
    "cannot open database": replace(_NO_DATABASE, transient=True),
    "certificate verify": _UNTRUSTED,
    "certificate chain": _UNTRUSTED,
    "can't open lib": _NO_DRIVER,
    "query timeout": TIMED_OUT,
    "failed to load the driver": _NO_LIBRARIES,
}
# These follow Microsoft's lists for Azure SQL, Fabric and SqlClient. The same request may succeed a moment later.
TRANSIENT_ERRORS = {
    1222: LOCKED,
    4060: replace(_NO_DATABASE, transient=True),
    # Under snapshot isolation, which Fabric always uses, another session's DDL or write ends a statement.
    **dict.fromkeys((3960, 3961, 24556, 24706), _CHANGED),
    **dict.fromkeys((233, 997, 10053, 10054), _LOST),
    **dict.fromkeys((615, 926, 1204, 1205, 4221, 6005, 10928, 10929, 24804), _BUSY),
    **dict.fromkeys((40143, 40197, 40501, 40540, 40613, 42109, 49918, 49919, 49920), _BUSY),
}
_BY_NUMBER = {
    # A refused login may follow one of these, which is then the cause.
    **TRANSIENT_ERRORS,
    18456: _REFUSED,
    229: _DENIED,
    230: _DENIED,
    208: ErrorDiagnosis("a table vanished while it was being read", "Run again once dbt has finished."),
}
_BY_SQLSTATE = {
    "08S01": _LOST,
    "08S02": _LOST,
    "08001": _UNREACHABLE,
    "HYT00": _UNREACHABLE,
    "28000": _REFUSED,
    "FA004": _REFUSED,
    "IM002": _NO_DRIVER,
}


def diagnose(error: Exception) -> ErrorDiagnosis | None:
    text = str(error)
    # mssql-python has attributes; pyodbc has the SQLSTATE as its first argument and the numbers in its text.
    sqlstate = getattr(error, "sqlstate", None) or str(error.args[0] if error.args else "")
    numbers = {getattr(error, "native_error", None), *map(int, re.findall(r"\((\d{1,9})\)", text))}
    matches = (
        *(diagnosis for words, diagnosis in _BY_TEXT.items() if words in text.lower()),
        *(diagnosis for number, diagnosis in _BY_NUMBER.items() if number in numbers),
        _BY_SQLSTATE.get(sqlstate),
    )
    return matches[0]
