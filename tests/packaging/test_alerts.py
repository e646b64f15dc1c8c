import json
import re
from pathlib import Path

import pytest

from context_graph.daemon.service.prometheus import render
from support.programs import promtool
from support.scenes import opening

RULES = Path(__file__).parents[2] / "packaging" / "alerts.yml"
FRESH = {"up": "1x30", "metrics_timestamp_seconds": "0+60x30"}
SOUND = FRESH | {
    "store_ok": "1x30",
    "dropped_total": "7x30",
    "set_aside_total": "0x30",
    'sessions{status="unknown"}': "0x30",
    'sessions{status="healthy"}': "3x30",
    "sessions_escalated": "0x30",
    'slo_breached{objective="min_closure_rate"}': "0x30",
}
# What differs from a sound half hour, a sample a minute, and the one alert that then fires.
CASES = [
    ({}, None),
    ({"up": "1x17 0x12"}, None),  # Two minutes: a restart.
    ({"up": "0x30", "metrics_timestamp_seconds": "0x30"}, "Down"),
    ({"metrics_timestamp_seconds": "0+60x5 300x24"}, "MetricsStale"),
    ({"store_ok": "1x10 0x19"}, "StoreUnwritable"),
    ({"dropped_total": "7x15 8x14"}, "EventsLost"),
    ({"set_aside_total": "0x15 1x14"}, "EventsLost"),
    ({'sessions{status="unknown"}': "1x30"}, "HooksSilent"),
    ({"sessions_escalated": "0x10 1x19"}, "AgentNeedsUser"),
    ({'slo_breached{objective="min_closure_rate"}': "1x30"}, "SLOBreached"),
]


def test_promtool_accepts_the_rules():
    promtool("check", "rules", "--lint-fatal", RULES)


@pytest.mark.parametrize(("changes", "alert"), CASES)
def test_each_alert_fires_on_its_own_trouble_alone(tmp_path, changes, alert):
    firing = [{"labels": f'{{alertname="ContextGraph{alert}"}}', "value": 1}] if alert else []
    case = {
        "interval": "1m",
        "input_series": [{"series": f"context_graph_{name}", "values": v} for name, v in (SOUND | changes).items()],
        "promql_expr_test": [
            {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "20m", "exp_samples": firing}
        ],
    }
    (tmp_path / "case.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [case]}))
    promtool("test", "rules", tmp_path / "case.yml")


def test_the_rules_name_only_metrics_that_the_daemon_gives(rig):
    rig.configure("[slo]\nmin_conscious_share = 0.5")
    rig.play(*opening())
    text = render(0, rig.ask("status"), rig.ask("loops"), rig.ask("slo"))
    used = set(re.findall(r"context_graph_\w+", RULES.read_text()))
    assert len(used) >= 8
    assert used <= set(re.findall(r"^context_graph_\w+", text, re.MULTILINE))
