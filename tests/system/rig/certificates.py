"""Creates TLS certificates, and starts relays that use them."""


def certify(machine, name, extension, issuer=None, days=1):
    """Creates NAME.pem and NAME.key in the player's home folder. Self-signed if there is no `issuer`."""
    key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
    signer = f"-CA {issuer}.pem -CAkey {issuer}.key" if issuer else f"-key {name}.key"
    request = f"openssl req -new {key} -subj /CN={name} -addext {extension} -out {name}.csr"
    signing = f"openssl x509 -req -in {name}.csr {signer} -copy_extensions copy -days {days} -out {name}.pem"
    assert machine.start("sh", "-c", f"{request} && {signing}").wait() == 0


def serve_tls(machine, name, address="127.0.0.1"):
    return machine.serve("--tls-cert", f"{name}.pem", "--tls-key", f"{name}.key", address=address)
