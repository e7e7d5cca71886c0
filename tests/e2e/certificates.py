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
    "expiring": ("ca", "localhost", 3), "revoked": ("ca", "localhost", 90),
    "address": ("ca", "192.0.2.7", 90), "other-address": ("ca", "192.0.2.9", 90)}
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
        form = "IP" if name[0].isdigit() else "DNS"
        request = openssl("req", *NEW_KEY, "-subj", f"/CN={name}", "-keyout", key,
                          "-addext", f"subjectAltName={form}:{name}")
        openssl("x509", "-req", "-copy_extensions", "copy", "-days", days, "-CA", authority(signer),
                "-CAkey", authority(signer).with_suffix(".key"), "-out", cert, stdin=request)
    return {"cert": cert, "key": key}


def authority_that_revoked(kind, *options):
    """A file with the CA's certificate, and a revocation list that names one of this kind."""
    folder = Path(tempfile.mkdtemp(dir=FOLDER))
    (folder / "index").touch()
    (folder / "ca.cnf").write_text(f"[ca]\ndefault_ca = own\n[own]\ndatabase = {folder}/index\n"
                                   "default_md = sha256\ndefault_crl_days = 30\n")
    command = ["ca", "-config", folder / "ca.cnf", "-cert", authority(),
               "-keyfile", authority().with_suffix(".key")]
    openssl(*command, "-revoke", identity(kind)["cert"])
    path = folder / "ca.pem"
    path.write_bytes(authority().read_bytes() + openssl(*command, "-gencrl", *options))
    return path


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
