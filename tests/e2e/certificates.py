"""Makes a CA, and certificates that are good or bad in one way each, with the openssl command."""

import atexit
import functools
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

KINDS = {  # signer, name, days
    "good": ("ca", "localhost", 90), "wrong-name": ("ca", "other.example.org", 90),
    "expired": ("ca", "localhost", -1), "unknown-ca": ("stranger", "localhost", 90),
    "expiring": ("ca", "localhost", 3)}
NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]

FOLDER = Path(tempfile.mkdtemp(prefix="acuityd-certificates-"))
atexit.register(shutil.rmtree, FOLDER)


def openssl(*arguments, stdin=None):
    return subprocess.run(["openssl", *map(str, arguments)], input=stdin, capture_output=True,
                          check=True).stdout


def authority(name="ca"):
    path = FOLDER / f"{name}.pem"
    if not path.exists():
        openssl("req", "-x509", *NEW_KEY, "-subj", f"/CN={name}", "-days", 100, "-out", path,
                "-keyout", path.with_suffix(".key"))
    return path


def identity(kind="good"):
    """The paths, under the configuration's keys `cert` and `key`."""
    signer, name, days = KINDS[kind]
    cert, key = FOLDER / f"{kind}.pem", FOLDER / f"{kind}.key"
    if not cert.exists():
        request = openssl("req", *NEW_KEY, "-subj", f"/CN={name}", "-keyout", key,
                          "-addext", f"subjectAltName=DNS:{name}")
        openssl("x509", "-req", "-copy_extensions", "copy", "-days", days, "-CA", authority(signer),
                "-CAkey", authority(signer).with_suffix(".key"), "-out", cert, stdin=request)
    return {"cert": cert, "key": key}


def context(protocol, kind, version=ssl.TLSVersion.TLSv1_3):
    """It trusts the CA, requires the peer's certificate, and shows one of this kind, or none."""
    made = ssl.SSLContext(protocol)
    made.maximum_version = version
    made.verify_mode = ssl.CERT_REQUIRED
    made.load_verify_locations(authority())
    if kind:
        made.load_cert_chain(*identity(kind).values())
    return made


client_context = functools.partial(context, ssl.PROTOCOL_TLS_CLIENT)
server_context = functools.partial(context, ssl.PROTOCOL_TLS_SERVER)
