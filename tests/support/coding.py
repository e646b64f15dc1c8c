"""A small project on disk, and turns in which the scripted model works on it through the real client."""

from dataclasses import dataclass

from support.client import Client, bash, call, text_of
from support.instance import Instance

REQUEST = "Fix the rounding of VAT in invoice totals: round_vat in invoice.py loses a cent on refunds."
BUILD = "sh build.sh"
BUILD_ERROR = "ld: cannot find -lzebra"
FILES = {
    "invoice.py": "def round_vat(cents):\n    return int(cents)\n\n\ndef invoice_total(net):\n    return net * 1.2\n",
    "refund.py": "from invoice import round_vat\n\n\ndef refund_total(net):\n    return -round_vat(net * 1.2)\n",
    "vat.md": "Invoice totals and refunds round VAT to the nearest cent, in round_vat.\n",
    "build.sh": 'LIB=zebra\n[ $LIB = z ] || { echo "ld: cannot find -l$LIB" >&2; exit 1; }\necho built invoice\n',
    "check.sh": "grep -q 'round(cents)' invoice.py || { echo 'FAILED test_refund: lost a cent'; exit 1; }\n"
    "echo '3 passed in 0.01s'\n",
}


@dataclass
class Desk:
    """The client and the daemon in one scratch home, joined by the real installer."""

    daemon: Instance
    client: Client

    @classmethod
    def around(cls, instance):
        client = Client(instance.root)
        client.install("--settings", str(client.settings))
        for name, text in FILES.items():
            (client.project / name).write_text(text)
        return cls(instance, client)

    def run(self, script=(), prompts=(REQUEST,), **options):
        session = self.client.run(script, prompts=prompts, **options)
        assert not session.model.unused, "the session ended before its script"
        return session

    def read(self, name):
        return call("Read", file_path=str(self.client.project / name))

    def edit(self, name, old, new):
        return call("Edit", file_path=str(self.client.project / name), old_string=old, new_string=new)

    def looking(self):
        return [self.read("invoice.py"), bash("grep -n round_vat *.py"), self.read("refund.py")]

    def mending(self):
        """What gets the build to work, and then the rest of the task."""
        return [
            self.read("build.sh"),
            self.edit("build.sh", "LIB=zebra", "LIB=z"),
            bash(BUILD),
            self.read("vat.md"),
            self.edit("invoice.py", "int(cents)", "round(cents)"),
            self.edit("invoice.py", "return net * 1.2", "return round_vat(net * 1.2)"),
            bash("sh check.sh"),
            bash("grep -c round_vat invoice.py refund.py"),
        ]

    def noting(self, rows, turn):
        """`turn`, after adding the daemon's view of this project's latest session to `rows`."""

        def note(_request):
            rows.append(self.daemon.ask("why"))
            return turn

        return note


def shown(request):
    return text_of(request["messages"])


def told_the_user(session):
    """The systemMessages that the client took from our hooks and passed on."""
    return [text_of(event.get("content")) for event in session.events if event.get("subtype") == "informational"]
