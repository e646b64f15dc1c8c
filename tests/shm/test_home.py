import pytest

from context_graph.shm.home import Home


@pytest.mark.parametrize(
    "variables, state, config",
    [
        ({}, "/u/.local/state/context-graph", "/u/.config/context-graph"),
        ({"XDG_STATE_HOME": "/s", "XDG_CONFIG_HOME": "/c"}, "/s/context-graph", "/c/context-graph"),
        ({"CONTEXT_GRAPH_PLATFORM": "darwin"}, *["/u/Library/Application Support/context-graph"] * 2),
        ({"CONTEXT_GRAPH_HOME": "~/a/../b//"}, "/u/b", "/u/b"),
    ],
)
def test_where_state_and_config_lie(monkeypatch, variables, state, config):
    monkeypatch.delenv("CONTEXT_GRAPH_HOME")
    for name, value in ({"HOME": "/u", "CONTEXT_GRAPH_PLATFORM": "linux"} | variables).items():
        monkeypatch.setenv(name, value)
    assert (Home().state, Home().config) == (state, f"{config}/config.toml")


def test_each_home_has_its_own_name_which_fits_macos():
    names = {Home(f"/{'deep/' * 80}{number}").name for number in range(1000)}
    assert len(names) == 1000
    assert max(map(len, names)) <= 31
