"""A private authority, with a certificate for a server on 127.0.0.1 and one for its client."""

from types import SimpleNamespace

import trustme


def issue_certificates(folder):
    authority, files = trustme.CA(), SimpleNamespace(ca=folder / "ca.pem")
    authority.cert_pem.write_to_path(files.ca)
    for side, name in (("server", "127.0.0.1"), ("client", "shelfsight.example")):
        leaf, cert, key = authority.issue_cert(name), folder / f"{side}.crt", folder / f"{side}.key"
        leaf.private_key_pem.write_to_path(key)
        leaf.cert_chain_pems[0].write_to_path(cert)
        setattr(files, side, {"cert_file": cert, "key_file": key})
    return files
