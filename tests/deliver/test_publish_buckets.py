import json
import os
import sys
from contextlib import contextmanager
from functools import partial
from itertools import count
from tempfile import mkdtemp
from types import SimpleNamespace

import pytest
from support.publications import analysis, publication, publisher
from support.scenario import AS_OF, Scenario, readable
from support.servers.azurite import ACCOUNT, SAS, azurite_server
from support.servers.onelake import STORAGE_TOKEN, onelake_server
from support.servers.s3 import KEY, s3_server
from support.servers.web import http_stand_in

from report import send_report
from report.deliver.publish.bucket import RETRIES
from report.deliver.publish.lake import OneLake
from report.deliver.publish.s3 import S3Bucket
from report.deliver.publish.site import _GuardedWriter
from report.model.errors import ReportError, UsageError

HEADERS = {
    "index.html": "text/html; charset=utf-8",
    "summary.json": "application/json",
    "badges/project.svg": "image/svg+xml",
}
ONELAKE = "onelake.dfs.fabric.microsoft.com"
GUID = "0a1b2c3d-0000-4000-8000-00000000000f"


@pytest.fixture(scope="module", autouse=True)
def _no_real_logins():
    """Whatever this machine is logged in to stays out of reach."""

    def refuse(*arguments, **keywords):
        pytest.fail("A real credential chain was asked.")

    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("AWS_", "AZURE_", "GOOGLE_")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
            patch.setenv(name, os.devnull)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setattr("azure.identity.DefaultAzureCredential", refuse)
        patch.setattr("google.auth.default", refuse)
        patch.setattr("report.deliver.publish.site.time", AS_OF.timestamp)
        yield


@pytest.fixture(scope="module")
def s3():
    with s3_server() as server:
        yield server


@pytest.fixture(scope="module")
def azurite():
    with azurite_server() as server:
        yield server


def on_s3(s3, place=None, **settings):
    return publisher(place, s3_endpoint_url=s3.url, **KEY | settings)


def test_a_private_site_on_s3(s3):
    bucket = s3.new_bucket()
    site = on_s3(s3, f"s3://{bucket}/data quality/", keep_days=2)
    expected = {f"data quality/{path}" for path in site.preview(publication())}
    assert not s3.requests
    site.publish(publication(5))
    published = site.publish(publication())
    assert (published.location, published.url) == (f"s3://{bucket}/data quality/index.html", "")
    changes = [request for request in s3.requests if request.method not in ("GET", "HEAD")]
    assert all(each.path.startswith(f"/{bucket}/data quality/") and not each.query_string for each in changes)
    assert not any("x-amz-acl" in request.headers for request in changes)
    assert all("/eu-west-1/s3/" in request.headers["Authorization"] for request in changes)
    assert s3.keys(bucket) == expected
    assert s3.get(bucket, "data quality/index.html")["Body"] == analysis().page
    for path, kind in HEADERS.items():
        stored = s3.get(bucket, f"data quality/{path}")
        assert (stored["ContentType"], stored["CacheControl"]) == (kind, "no-cache")


def test_a_foreign_object_is_refused(s3):
    bucket = s3.new_bucket()
    s3.client.put_object(Bucket=bucket, Key="index.html", Body=b"theirs")
    with pytest.raises(ReportError, match=r"holds index\.html"):
        on_s3(s3, f"s3://{bucket}").publish(publication())
    assert s3.keys(bucket) == {"index.html"}


def test_a_public_acl_reaches_unchanged_badges(s3):
    bucket = s3.new_bucket()
    on_s3(s3, f"s3://{bucket}").publish(publication())
    s3.requests.clear()
    published = on_s3(s3, f"s3://{bucket}", s3_acl="public-read").publish(publication())
    assert published.url == f"{s3.url}/{bucket}/index.html"
    # Amazon refuses a request with an unsigned x-amz header; moto does not.
    assert all("x-amz-acl" in each.headers["Authorization"] for each in s3.requests if each.method == "PUT")
    assert "AllUsers" in str(s3.client.get_object_acl(Bucket=bucket, Key="badges/project.svg")["Grants"])


@pytest.mark.parametrize(("path", "key"), [(None, "elementary_report.html"), ("a b/r#1.html", "a b/r#1.html")])
def test_edrs_s3_flags_replace_one_object_and_leave_the_website_alone(s3, path, key):
    bucket = s3.new_bucket()
    s3.client.put_object(Bucket=bucket, Key=key, Body=b"edr's")
    s3.client.put_bucket_website(Bucket=bucket, WebsiteConfiguration={"IndexDocument": {"Suffix": "home.html"}})
    on_s3(s3, s3_bucket_name=bucket, bucket_file_path=path, update_bucket_website=True).publish(publication())
    assert s3.keys(bucket) == {key}
    assert s3.get(bucket, key)["Body"] == analysis().page
    assert s3.client.get_bucket_website(Bucket=bucket)["IndexDocument"] == {"Suffix": "home.html"}


@pytest.mark.parametrize(
    ("region", "host"), [("eu-west-1", "s3-website-eu-west-1"), ("eu-west-2", "s3-website.eu-west-2")]
)
def test_the_address_of_an_s3_website(monkeypatch, region, host):
    monkeypatch.setattr(S3Bucket, "_region", region)
    place = publisher("s3://docs/q", update_bucket_website=True, **KEY).storage
    assert place.url("index.html") == f"http://docs.{host}.amazonaws.com/q/index.html"


def test_aws_credentials_come_from_a_profile_or_variables(s3, tmp_path, monkeypatch):
    def signer(**settings):
        publisher(s3_bucket_name=bucket, s3_endpoint_url=s3.url, **settings).publish(publication())
        return s3.requests[-1].headers["Authorization"]

    bucket = s3.new_bucket()
    with pytest.raises(ReportError, match="No AWS credentials"):
        signer()
    (tmp_path / "credentials").write_text("[work]\naws_access_key_id=of-profile\naws_secret_access_key=x\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "of-variable")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "x")
    assert "=of-variable/" in signer()
    assert "=of-profile/" in signer(aws_profile_name="work")
    with pytest.raises(ReportError, match="--aws-profile-name"):
        signer(aws_profile_name="wrok")


def test_a_missing_bucket_is_explained_and_not_made(s3):
    with pytest.raises(ReportError, match=r"404 \(NoSuchBucket\)"):
        on_s3(s3, "s3://absent").publish(publication())
    assert "absent" not in str(s3.client.list_buckets()["Buckets"])


def test_a_site_in_azures_website_container_is_public(azurite):
    azurite.new_container("$web")
    site = publisher("az://$web/quality", azure_connection_string=azurite.connection_string(), keep_days=2)
    site.publish(publication(5))
    assert site.publish(publication()).location == "az://$web/quality/index.html"
    assert azurite.keys("$web") == {f"quality/{path}" for path in site.preview(publication())}
    assert azurite.get("$web", "quality/index.html")[1] == analysis().page
    assert site.storage.is_public
    for path, kind in HEADERS.items():
        headers, _ = azurite.get("$web", f"quality/{path}")
        assert (headers["Content-Type"], headers["Cache-Control"]) == (kind, "no-cache")


@pytest.mark.parametrize("website", [False, True])
def test_edrs_azure_flags_with_a_sas(azurite, website):
    container = azurite.new_container()
    published = publisher(
        azure_container_name=container,
        azure_connection_string=azurite.connection_string(f"SharedAccessSignature={SAS}"),
        bucket_file_path="reports/r.html",
        update_bucket_website=website,
    ).publish(publication())
    assert azurite.keys(container) == {"reports/r.html", *["index.html"] * website}
    assert azurite.get(container, "reports/r.html")[1] == analysis().page
    assert published.url == f"{azurite.url}/{container}/index.html" * website


@pytest.mark.parametrize(
    "login",
    [f"AccountName={ACCOUNT};AccountKey=hunter22", f"SharedAccessSignature={SAS.replace('sig=', 'sig=hunter22')}"],
)
def test_a_refused_azure_login_is_explained_without_the_secret(azurite, login):
    site = publisher(f"az://{azurite.new_container()}", azure_connection_string=azurite.connection_string(login))
    with pytest.raises(ReportError, match=r"answered 403.*key or SAS") as failure:
        site.publish(publication())
    assert "hunter22" not in str(failure.value)


def test_azure_without_a_key_uses_the_usual_login(monkeypatch):
    login = SimpleNamespace(get_token=lambda *scopes, **_: SimpleNamespace(token="of-login", expires_on=2**32))
    monkeypatch.setattr("azure.identity.DefaultAzureCredential", lambda: login)
    with http_stand_in() as web:
        web.fail(403, path="/")
        monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", f"AccountName=a;BlobEndpoint={web.url}")
        with pytest.raises(ReportError, match="Storage Blob Data Contributor"):
            publisher("az://docs").publish(publication())
        assert web.requests[0].headers["Authorization"] == "Bearer of-login"


def test_an_azure_account_name_gives_the_address():
    place = publisher("az://docs", azure_account_name="acme", update_bucket_website=True).storage
    assert place.url("index.html") == "https://acme.blob.core.windows.net/docs/index.html"


def in_a_notebook(monkeypatch, **tokens):
    monkeypatch.setitem(sys.modules, "notebookutils", SimpleNamespace(credentials=SimpleNamespace(getToken=tokens.get)))


@pytest.fixture
def onelake(monkeypatch):
    in_a_notebook(monkeypatch, storage=STORAGE_TOKEN)
    with onelake_server() as server:
        monkeypatch.setattr(OneLake, "_endpoint", server.url)
        yield server


@pytest.mark.parametrize(
    ("address", "workspace", "folder"),
    [
        (f"abfss://{GUID}@{ONELAKE}/{GUID}/Files/quality/", GUID, f"{GUID}/Files/quality"),
        (f"abfss://Données 1@{ONELAKE}/Gold.lakehouse/Files/a b#1", "Données 1", "Gold.Lakehouse/Files/a b#1"),
        (f"ABFS://My%20Team@{ONELAKE}/Gold.Lakehouse/Files/a%20b", "My Team", "Gold.Lakehouse/Files/a b"),
        (f"abfss://team@{ONELAKE}/Gold.Lakehouse/Files", "team", "Gold.Lakehouse/Files"),
    ],
)
def test_a_site_in_onelake_keeps_its_last_days(onelake, address, workspace, folder):
    files = onelake.workspaces[onelake.new_workspace(workspace)]
    site = publisher(address, keep_days=2)
    for days_ago in (5, 1, 0):
        published = site.publish(publication(days_ago))
    assert files.keys() == {f"{folder}/{path}" for path in (*site.preview(publication()), "archive/2027-01-30.html")}
    assert b"2027-01-30.html" in files[f"{folder}/archive/index.html"].content
    assert files[f"{folder}/index.html"].content == analysis().page
    assert {path: files[f"{folder}/{path}"].kind for path in HEADERS} == HEADERS
    assert published.location.lower() == f"abfss://{workspace}@{ONELAKE}/{folder}/index.html".lower()
    # Another job may have removed an expired page first.
    site.storage.remove(["archive/2027-01-26.html"])


def test_a_foreign_file_in_onelake_is_refused(onelake):
    site = publisher(f"abfss://{onelake.new_workspace()}@{ONELAKE}/Gold.lakehouse/Files")
    site.storage.write({"index.html": b"theirs"})
    with pytest.raises(ReportError, match=r"holds index\.html"):
        site.publish(publication())


def test_onelakes_refusals_are_named(onelake, monkeypatch):
    with pytest.raises(ReportError, match=r"404 \(WorkspaceNotFound\).*lakehouse exist"):
        publisher(f"abfss://absent@{ONELAKE}/Gold.Lakehouse/Files").publish(publication())
    in_a_notebook(monkeypatch, storage="hunter22")
    with pytest.raises(ReportError, match=r"401 \(Unauthorized\).*Contributor") as failure:
        publisher(f"abfss://{onelake.new_workspace()}@{ONELAKE}/Gold.Lakehouse/Files").publish(publication())
    assert "hunter22" not in str(failure.value)


@pytest.mark.parametrize("where", ["no notebook", "an editor's notebookutils", "a notebook with variables"])
def test_onelake_takes_the_usual_login_for_storage(onelake, monkeypatch, where):
    tokens = {"https://storage.azure.com/.default": STORAGE_TOKEN}
    login = SimpleNamespace(get_token=lambda scope, **_: SimpleNamespace(token=tokens[scope], expires_on=2**32))
    monkeypatch.setattr("azure.identity.DefaultAzureCredential", lambda: login)
    in_a_notebook(monkeypatch, storage="")
    if where == "no notebook":
        monkeypatch.delitem(sys.modules, "notebookutils")
    if where == "a notebook with variables":
        in_a_notebook(monkeypatch, storage="of the notebook")
        monkeypatch.setenv("AZURE_CLIENT_ID", "app")
    # The key of another account must not be sent.
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=other;AccountKey=a2V5")
    site = publisher(f"abfss://{onelake.new_workspace()}@{ONELAKE}/Gold.Lakehouse/Files", keep_days=1)
    site.publish(publication(1))
    site.publish(publication())
    assert site.storage.sizes(["archive/2027-01-30.html", "index.html"]).keys() == {"index.html"}


@pytest.mark.parametrize(
    "host", [ONELAKE, f"westus-{ONELAKE}", "0a1b2c.z0a.dfs.fabric.microsoft.com", "acme.dfs.core.usgovcloudapi.net"]
)
def test_an_abfss_address_leads_to_its_blob_endpoint(host):
    place = publisher(f"abfss://team@{host}/Gold.Lakehouse/Files", azure_account_name="other").storage
    assert place.public_address() == f"https://{host.replace('.dfs.', '.blob.')}/team"


def test_a_site_in_a_data_lake_with_its_accounts_key(azurite):
    container = azurite.new_container()
    address = f"abfss://{container}@{ACCOUNT}.dfs.core.windows.net/quality"
    site = publisher(address, azure_connection_string=azurite.connection_string(), keep_days=2)
    site.publish(publication(5))
    assert site.publish(publication()).location == f"{address}/index.html"
    assert azurite.keys(container) == {f"quality/{path}" for path in site.preview(publication())}
    assert publisher("abfss://$web@acme.dfs.core.windows.net").storage.is_public


@pytest.fixture
def google(s3, monkeypatch):
    """Google's XML API follows S3's, so moto stands in for it."""
    from obstore.store import GCSStore

    def on_loopback(name, client_options, **settings):
        return GCSStore(name, base_url=s3.url, client_options=client_options | {"allow_http": True}, **settings)

    monkeypatch.setattr("obstore.store.GCSStore", on_loopback)
    return s3


def test_edrs_google_flags_with_the_usual_login(google, monkeypatch):
    login = SimpleNamespace(token="of-login", expiry=None, refresh=lambda request: None)
    monkeypatch.setattr("google.auth.default", lambda scopes: (login, "project"))
    bucket = google.new_bucket()
    upload = publisher(gcs_bucket_name=bucket, bucket_file_path="q/r.html", update_bucket_website=True)
    assert upload.publish(publication()).url == f"https://storage.googleapis.com/{bucket}/q/index.html"
    assert google.requests[-1].headers["Authorization"] == "Bearer of-login"
    assert google.keys(bucket) == {"q/r.html", "q/index.html"}


def test_a_site_on_google_with_a_key_file(google, tmp_path):
    key = {"private_key": "", "private_key_id": "", "client_email": "", "disable_oauth": True}
    (tmp_path / "key.json").write_text(json.dumps(key))
    bucket = google.new_bucket()
    # moto serves a request without Amazon's signature only if the object is public.
    statement = {"Effect": "Allow", "Principal": "*", "Action": "s3:*", "Resource": f"arn:aws:s3:::{bucket}/*"}
    google.client.put_bucket_policy(
        Bucket=bucket, Policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    )
    site = publisher(f"gs://{bucket}", google_service_account_path=tmp_path / "key.json", keep_days=2)
    site.publish(publication(5))
    site.publish(publication())
    assert google.keys(bucket) == site.preview(publication()).keys()


@pytest.mark.parametrize(
    ("place", "settings", "complaint"),
    [
        ("https://acme.example/docs?sig=hunter22", {}, "--report-url"),
        ("az://docs?sig=hunter22", {}, "must be a folder"),
        ("s3:/docs", {}, "must be a folder"),
        ("az:///quality", {}, "single quotes"),
        ("s3://me:hunter22@docs", {}, "name alone"),
        ("s3://docs/a/../b", {}, "part of dots"),
        ("s3://docs", {"aws_secret_access_key": "hunter22"}, "Give both"),
        ("s3://docs", {"bucket_file_path": "r.html"}, "does not apply"),
        ("abfss:/docs", {}, "must be a folder"),
        (f"abfss://{ONELAKE}/team/Gold.Lakehouse/Files", {}, "WORKSPACE@"),
        (f"abfss://team@{ONELAKE}.example/Gold.Lakehouse/Files", {}, "WORKSPACE@"),
        ("abfss://me:hunter22@acme.dfs.core.windows.net", {}, "name alone"),
        (f"abfss://team@{ONELAKE}/Gold.Lakehouse/Files/%2E%2E/Tables", {}, "part of dots"),
        (f"abfss://team@{ONELAKE}/Gold.Lakehouse/Tables/quality", {}, "under Files"),
        (f"abfss://team@{ONELAKE}/Gold/Files", {}, r"NAME\.Lakehouse"),
        (f"abfss://{GUID}@{ONELAKE}/Gold.Lakehouse/Files", {}, "ids of both"),
        (f"abfss://team@{ONELAKE}/{GUID}/Files", {}, "ids of both"),
        ("az://docs", {}, "--azure-account-name"),
        ("az://docs", {"azure_connection_string": "hunter22"}, "whole string"),
        (None, {"s3_bucket_name": "docs/folder"}, "name alone"),
        (None, {"s3_bucket_name": "docs", "keep_days": 3}, "--publish-to"),
    ],
)
def test_bad_settings_are_refused_without_quoting_a_secret(place, settings, complaint):
    with pytest.raises(UsageError, match=complaint) as failure:
        publisher(place, **settings)
    assert "hunter22" not in str(failure.value)


def test_a_missing_key_file_or_library_is_named(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="names no file"):
        publisher("gs://docs", google_service_account_path=tmp_path / "key.json")
    monkeypatch.setattr("report.deliver.publish.bucket.find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"dqreport\[gcs\]"):
        publisher("gs://docs")


@pytest.mark.parametrize("disable_samples", [None, False])
def test_one_real_report_with_a_public_place_has_values_anywhere_only_on_request(s3, tmp_path, disable_samples):
    scenario, bucket = Scenario(tmp_path), s3.new_bucket()
    test = scenario.test("not_null", scenario.model("orders"), column="id")
    scenario.night().result(test, "fail", sample=[{"note": "asampledvalue"}])
    scenario.night().build(scenario.model("broken"), "error", message="bad asampledvalue")
    scenario.keep_samples_visible()
    (tmp_path / "dqreport.yml").write_text(f"publish:\n  publish_to: [{tmp_path / 'site'}, s3://{bucket}]\n")
    send_report(
        url=f"duckdb:///{scenario.write()}",
        as_of=AS_OF.isoformat(),
        config=tmp_path / "dqreport.yml",
        config_dir=tmp_path,
        file_path=tmp_path / "report.html",
        markdown_path=tmp_path / "report.md",
        junit_path=tmp_path / "report.xml",
        disable_samples=disable_samples,
        s3_endpoint_url=s3.url,
        s3_acl="public-read",
        **KEY,
    )
    outputs = {key: s3.get(bucket, key)["Body"] for key in s3.keys(bucket)}
    local = (path for path in (*tmp_path.glob("report.*"), *tmp_path.glob("site/**/*")) if path.is_file())
    outputs |= {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in local}
    holding = {name for name, content in outputs.items() if "asampledvalue" in readable(content.decode())}
    asked = {"index.html", "site/index.html", "report.html", "report.md", "report.xml"}
    assert holding == (asked if disable_samples is False else set())


@pytest.fixture
def new_site(request, tmp_path):
    """It gives a function that gives the publishers of one new site."""

    def make():
        if request.param == "folder":
            return partial(publisher, mkdtemp(dir=tmp_path))
        if request.param == "s3":
            server = request.getfixturevalue("s3")
            return partial(on_s3, server, f"s3://{server.new_bucket()}", aws_region_name="eu-west-1")
        if request.param == "onelake":
            workspace = request.getfixturevalue("onelake").new_workspace()
            return partial(publisher, f"abfss://{workspace}@{ONELAKE}/Gold.Lakehouse/Files/quality")
        server = request.getfixturevalue("azurite")
        return partial(publisher, f"az://{server.new_container()}", azure_connection_string=server.connection_string())

    return make


@pytest.mark.parametrize(
    ("new_site", "paused", "rival"),
    [
        # Which report wins is decided alike everywhere. Each place must then stop an older one that was paused.
        *((place, 0.25, 0) for place in ("folder", "s3", "azure", "onelake")),
        ("folder", 0, 0.25),
        ("folder", 1, 0),
    ],
    indirect=["new_site"],
)
def test_the_newest_report_wins_wherever_a_publisher_is_paused(new_site, monkeypatch, paused, rival):
    """The rival runs from start to end just after one of the paused publisher's checks, the worst moment."""
    monkeypatch.setattr("report.deliver.publish.site.sleep", lambda seconds: None)
    check = _GuardedWriter.check
    for pause_at in count():
        site, checks = new_site()(), count()

        def check_and_pause(turn, site=site, checks=checks, pause_at=pause_at):
            check(turn)
            if next(checks) == pause_at:
                site.publish(publication(rival))

        if pause_at % 2:
            site.publish(publication(3))
        with monkeypatch.context() as patch:
            patch.setattr(_GuardedWriter, "check", check_and_pause)
            site.publish(publication(paused))
        if next(checks) <= pause_at:
            break
        assert site.storage.read("index.html") == analysis().page
        assert json.loads(site.storage.read("summary.json"))["as_of"] == AS_OF.isoformat()
        assert site.storage.read("archive/2027-01-31.html").startswith(analysis().for_outsiders().page)
        assert (b"2027-01-30.html" in site.storage.read("archive/index.html")) == (paused == 1)
        assert site.publish(publication(-1)).is_latest
    assert pause_at == 5


@contextmanager
def altered_s3(monkeypatch, alter):
    """`alter` gets moto's application and the arguments of each call to it."""
    from moto.server import create_backend_app

    monkeypatch.setattr("moto.server.create_backend_app", lambda name: partial(alter, create_backend_app(name)))
    with s3_server() as server:
        yield server


def test_a_service_without_conditional_writes_still_gets_a_site(monkeypatch):
    def refusing(moto, environ, start_response):
        if {"HTTP_IF_MATCH", "HTTP_IF_NONE_MATCH"}.isdisjoint(environ):
            return moto(environ, start_response)
        start_response("501 Not Implemented", [])
        return [b""]

    monkeypatch.setitem(RETRIES, "max_retries", 0)
    with altered_s3(monkeypatch, refusing) as server:
        site = on_s3(server, f"s3://{server.new_bucket()}")
        site.publish(publication())
        assert site.storage.read("index.html") == analysis().page


def test_google_is_asked_to_compare_generations(monkeypatch):
    from obstore.store import GCSStore

    def with_generations(moto, environ, start_response):
        return moto(environ, lambda status, headers: start_response(status, [*headers, ("x-goog-generation", "7")]))

    with altered_s3(monkeypatch, with_generations) as server:
        place = publisher(f"gs://{server.new_bucket()}").storage
        login = lambda: {"token": "stand-in", "expires_at": None}  # noqa: E731
        store = GCSStore(
            place.name, base_url=server.url, client_options={"allow_http": True}, credential_provider=login
        )
        monkeypatch.setattr(place, "connect", lambda writing: store)
        for _ in range(2):
            place.write_checked({"index.html": b"page"}, lambda: None)
    puts = [each for each in server.requests if each.method == "PUT"]
    assert [each.headers["x-goog-if-generation-match"] for each in puts] == ["0", "7"]
