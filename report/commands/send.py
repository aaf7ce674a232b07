"""`send-report`: build once, host the report, then send messages. A failed destination stops no other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from report.commands.analysis import Analysis, OnStep, analyse
from report.commands.channels import Channels
from report.commands.report import ReportResult, write_files
from report.config import Settings
from report.config.audiences import Audience
from report.deliver.channels.base import Attachment
from report.deliver.dispatcher import Dispatcher
from report.deliver.files import check_writable
from report.deliver.publish import Publisher, publishers
from report.deliver.publish.publication import Publication
from report.model.copying import replace
from report.model.errors import ReportError
from report.model.site import ArchivedReport
from report.render.archive import render_archive, render_badges
from report.render.digest import report_message
from report.render.stripping import WITHOUT_VALUES, stripped_page, stripped_summary
from report.render.summary import render_json


@dataclass(frozen=True)
class SendResult:
    report: ReportResult
    # A sentence for each destination.
    delivered: Sequence[str]
    failures: Sequence[str]


def send(settings: Settings, on_step: OnStep = lambda step: None) -> SendResult:
    report = settings.report
    hosts = publishers(settings.publish, report.page_path.name)
    maker = Channels(settings.mail, settings.chat)
    audiences = [Audience("", "", maker.default, None), *settings.audiences]
    channels = [maker.to(audience.recipients) for audience in audiences]
    if not hosts and not any(channels):
        raise ReportError(
            "No destination is set. Give --publish-to, --email-to, --slack-webhook, --teams-webhook or another "
            "from `dqreport send-report --help`."
        )
    check_writable([*report.output_paths, *([report.dry_run / "preview"] if report.dry_run else [])])

    analysis = analyse(settings, on_step)
    if any(host.storage.is_public for host in hosts):
        analysis = analysis.for_outsiders()
    written = write_files(analysis, settings, on_step)
    dispatcher = Dispatcher(on_step, report.dry_run)
    url = report.report_url or ""
    if hosts:
        addresses = _publish(hosts, make_publication(analysis, _without_values(analysis)), url, dispatcher)
        # A link to an earlier report would contradict the message, so there is none if publishing failed.
        url = next(filter(None, addresses), "")
    for audience, own_channels in zip(audiences, channels, strict=True):
        part = analysis.within(audience.select)
        for channel in own_channels:
            name = f"{channel.name} for {audience.name}" if audience.name else channel.name
            with dispatcher.attempt(name):
                link = audience.report_url or url
                message = report_message(part.findings, link, descriptions=bool(report.include), audience=audience.name)
                file_name = channel.attachment_name(message)
                attachment = Attachment(file_name, part.for_outsiders().page) if file_name else None
                dispatcher.send(name, channel, message, attachment)
    dispatcher.finish()
    return SendResult(written, dispatcher.delivered, dispatcher.failures)


def make_publication(shown: Analysis, archived: Analysis) -> Publication:
    """`archived` is the copy without cell values. It is `shown` itself in a run that may show none."""
    findings = shown.findings
    return Publication(
        project=findings.project,
        selection=findings.selection,
        zone=findings.zone,
        report=ArchivedReport(findings.as_of, findings.overall, findings.verdict),
        tables={table_id: table.node.name for table_id, table in findings.tables.items() if table.is_stored},
        page=shown.page,
        shows_values=shown is not archived,
        render_archive_page=lambda: archived.page + WITHOUT_VALUES,
        render_summary=partial(render_json, findings),
        render_archive_list=partial(render_archive, findings),
        render_badges=partial(render_badges, findings),
        strip_page=stripped_page,
        strip_summary=stripped_summary,
    )


def _without_values(analysis: Analysis) -> Analysis:
    if analysis.options.disable_samples is False:
        return replace(analysis, options=replace(analysis.options, disable_samples=True))
    return analysis.for_outsiders()


def _publish(hosts: list[Publisher], publication: Publication, given_url: str, dispatcher: Dispatcher) -> list[str]:
    """Returns the address of each host that now has the report, or an empty string if that is not known."""
    addresses = []
    for host in hosts:
        with dispatcher.attempt(host.name):
            if dispatcher.dry_run:
                dispatcher.previews.append((host.name, host.preview(publication)))
                addresses.append(given_url)
            else:
                published = host.publish(publication)
                addresses.append(given_url if given_url and published.is_latest else published.url)
                dispatcher.delivered.append(f"Published to {published.location} {addresses[-1]}".strip())
    return addresses
