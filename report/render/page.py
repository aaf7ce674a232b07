"""The report: one HTML file that loads nothing."""

from concurrent.futures import ThreadPoolExecutor

import msgspec

from report.model.exposures import VERDICTS
from report.model.findings import Findings
from report.model.options import Options
from report.render import figures, scripts
from report.render.column_links import column_links
from report.render.details import all_details
from report.render.environment import environment
from report.render.exposures import VERDICT_LABELS, VERDICT_STATUSES
from report.render.labels import BADGE_LABELS, BUILD_LABELS, STATUS_LABELS
from report.render.packing import pack, policy_hash
from report.render.payload import Payload
from report.render.plotly_bundle import PlotlyBundle
from report.render.story_pages import story_details, story_rows

DETAILS_PER_CHUNK = 500


def render_page(findings: Findings, options: Options, plotly: PlotlyBundle) -> bytes:
    payload = Payload(findings, options.executions_limit)
    verdicts = {each: {"label": VERDICT_LABELS[each], "status": VERDICT_STATUSES[each]} for each in VERDICTS}
    labels = {"status": STATUS_LABELS, "build": BUILD_LABELS, "badge": BADGE_LABELS, "verdict": verdicts}
    # Compression releases the GIL, so one chunk is compressed while the next is built.
    with ThreadPoolExecutor(max_workers=2) as pool:
        chunks = {}

        def add_chunk(name: str, data: object) -> None:
            chunks[name] = pool.submit(pack, msgspec.json.encode(data))

        executions = payload.executions()
        # A million executions in one chunk would block the page while it unpacks them.
        add_chunk("executions", {"messages": executions.pop("messages")})
        for name, column in executions.items():
            add_chunk(f"executions-{name}", column)
        extras = {"stories": story_rows(payload), "labels": labels, "detailsPerChunk": DETAILS_PER_CHUNK}
        add_chunk("core", payload.core() | extras)
        add_chunk("stories", story_details(payload))
        add_chunk("timelines", payload.timelines())
        add_chunk("advice", payload.advice())
        add_chunk("columns", column_links(findings, payload.subject_index))
        add_chunk("reaches", payload.reaches())
        details = all_details(findings, without_values=bool(options.disable_samples))
        for start in range(0, len(details), DETAILS_PER_CHUNK):
            add_chunk(f"details-{start // DETAILS_PER_CHUNK}", details[start : start + DETAILS_PER_CHUNK])
        loader, script = scripts.script("start.js"), scripts.script("main.js").encode()
        pieces = (
            environment(findings)
            .get_template("page.html")
            .generate(
                stylesheet=scripts.stylesheet(),
                loader=loader,
                script=pack(script),
                look=options.look,
                script_hashes=f"{policy_hash(loader.encode())} {policy_hash(script)} {plotly.policy_hash}",
                trend=figures.plain_trend(findings),
                chunks=((name, packed.result()) for name, packed in chunks.items()),
                plotly=plotly.packed,
            )
        )
        # As one text, the page would take two or four bytes for each character.
        return b"".join(map(str.encode, pieces))
