import pytest

from context_graph.daemon.shell.commits import commit_message


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("git commit -m Tidy", "Tidy"),
        ("git add -A && git commit -qam 'Round; then sum' && git push", "Round; then sum"),
        ('git -C web commit --message="Say \\"cent\\"" -m "Because."', 'Say "cent"\n\nBecause.'),
        ('git commit -m "$(cat <<\'EOF\'\nRound VAT\n\nIt\'s "even".\nEOF\n)"', 'Round VAT\n\nIt\'s "even".'),
        ("cd web\ngit commit -F - <<END\nRound VAT\nEND\ngit status", "Round VAT"),
        ("git commit -m \"$(cat <<'EOF'\nCut sho", "Cut sho"),
        ("git commit --amend --no-edit && python -m pytest", ""),
        ("echo git commit -m nothing", ""),
        ("git log -m --grep commit", ""),
    ],
)
def test_the_message_is_read_from_the_line(command, message):
    assert commit_message(command) == message
