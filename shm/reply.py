"""The daemon's answer to a hook: the very bytes to print, so that the hook needs no JSON."""


class Reply:
    def __init__(self, stdout: bytes = b"", stderr: bytes = b"", code: int = 0, receipt: bytes = b"") -> None:
        self.stdout = stdout
        self.stderr = stderr
        self.code = code
        self.receipt = receipt  # To be spooled once stdout has been written.

    def encode(self) -> bytes:
        parts = (b"%d" % self.code, self.receipt, self.stderr, self.stdout)
        return b"\0".join(part.replace(b"\0", b"") for part in parts)

    @staticmethod
    def decode(data: bytes) -> "Reply":
        code, receipt, stderr, stdout = data.split(b"\0", 3)
        return Reply(stdout, stderr, int(code), receipt)
