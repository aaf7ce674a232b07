"""Which destination hears of which incident."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from report.aggregator.alerts import filters, subjects
from report.aggregator.alerts.observation import Observation
from report.aggregator.matching import matching_subjects
from report.config.channels import slack_channel
from report.config.destinations import Alerts
from report.model.alerts import AlertRule, Destination, Recipients, Route, lacks_recipients
from report.model.copying import replace
from report.model.findings import Findings, Incident, State
from report.model.wording import count


@dataclass(frozen=True)
class Router:
    settings: Alerts
    # These recipients serve each rule that names none.
    default: Recipients
    destinations_of: Callable[[Recipients], list[Destination]]
    # With a bot token, dbt's meta may name Slack channels.
    has_slack_token: bool

    def routes(self, observation: Observation, earlier_meta_channels: Iterable[str] = ()) -> list[Route]:
        """Every known destination gets a route, since one that nothing matches may still be due an alert on a fix."""
        findings = observation.findings
        routes: dict[str, Route] = {}

        def routes_to(recipients: Recipients) -> list[Route]:
            return [routes.setdefault(each.key, Route(each)) for each in self.destinations_of(recipients)]

        def add_rules(recipients: Recipients, *rules: AlertRule) -> None:
            found = routes_to(recipients)
            addresses = frozenset(route.destination.address for route in found if route.destination.address)
            for route in found:
                mailing_list = addresses if route.destination.address else frozenset()
                route.rules_by_list.setdefault(mailing_list, []).extend(rules)

        add_rules(self.default)
        for rule in self._rules:
            add_rules(rule.recipients or self.default, rule)

        in_meta = {self._meta_channel(state, findings) for state in findings.states.values()}
        earlier = earlier_meta_channels if self.has_slack_token else ()
        for name in sorted(filter(None, {*in_meta, *earlier})):
            for route in routes_to(Recipients(slack_channel_name=name)):
                if not route.rules_by_list:
                    route.is_retired = name not in in_meta and not route.meta_channel
                    route.meta_channel = name

        with_causes = subjects.with_cause_owners(findings)
        selected = {rule.select: matching_subjects(rule.select, with_causes) for rule in self._rules if rule.select}
        for incident, members in self._filtered(observation):
            for recipients in set(self._recipients(incident, members, findings, selected)):
                for route in routes_to(recipients):
                    route.incidents.add(incident)
        return list(routes.values())

    def warnings(self, observation: Observation, routes: list[Route]) -> Iterator[str]:
        """Yields the mistakes in the settings that would otherwise hide alerts unnoticed."""
        for rule in self._rules:
            if rule.select and not matching_subjects(rule.select, observation.findings):
                yield f"The selector {rule.select} of alert rule {rule.name} matches no test or table."
        if lacks_recipients(self._rules, self.default) and self.has_slack_token:
            routed = set().union(*(route.incidents for route in routes))
            if total := sum(each.closed_at is None and each not in routed for each, _ in self._filtered(observation)):
                yield (
                    f"{count(total, 'open incident has', 'open incidents have')} no destination. "
                    "Give --slack-channel-name for those without a channel in meta."
                )

    @property
    def _rules(self) -> tuple[AlertRule, ...]:
        return self.settings.rules or (AlertRule(),)

    def _meta_channel(self, state: State, findings: Findings) -> str | None:
        if not self.has_slack_token or self.settings.override_dbt_project_config:
            return None
        return subjects.meta_setting(state, findings, "channel", slack_channel)

    def _recipients(
        self, incident: Incident, members: list[State], findings: Findings, selected: dict[str, set[str]]
    ) -> Iterator[Recipients]:
        """A stopped job goes wherever a failure of something that it runs could go, unless a rule names jobs."""
        is_job = incident.kind == "job"
        names_jobs = is_job and any("job" in rule.categories for rule in self._rules)
        for state in members:
            default = self.default
            category = incident.kind if names_jobs or incident.kind == "volume" else subjects.category(state)
            if own_channel := self._meta_channel(state, findings):
                default = replace(default, slack_channel_name=None)
                yield Recipients(slack_channel_name=own_channel)
            for rule in self._rules:
                if (
                    (not rule.select or state.id in selected[rule.select])
                    and (not rule.statuses or is_job or incident.status in rule.statuses)
                    and (not rule.categories or category in rule.categories)
                ):
                    yield rule.recipients or default

    def _filtered(self, observation: Observation) -> Iterator[tuple[Incident, list[State]]]:
        """Yields the incidents that pass the filters, each with the items by which it is routed."""
        findings = observation.findings
        for incident in findings.incidents:
            state = findings.subject_of(incident)
            story = observation.story_of(incident.subject) if incident.closed_at is None else None
            if filters.passes(state, incident.status, findings, self.settings, subjects.cause_owners(story)):
                yield incident, subjects.members(state, findings)
        for drop in observation.drops.values():
            tables: list[State] = [findings.tables[each.subject] for each in (drop.signal, *drop.downstream)]
            if any(filters.passes(table, drop.incident.status, findings, self.settings) for table in tables):
                yield drop.incident, tables
