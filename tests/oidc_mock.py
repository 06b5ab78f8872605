"""An OpenID Connect provider on loopback that issues whatever ID token a test describes."""

import base64
import hashlib
import hmac
import http.server
import json
import threading
import time

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils


def encode(data):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def number_bytes(number, size=0):
    return number.to_bytes(size or (number.bit_length() + 7) // 8, "big")


def rsa_key(bits=2048):
    return rsa.generate_private_key(65537, bits)


def ec_key():
    return ec.generate_private_key(ec.SECP256R1())


def public_jwk(name, key):
    numbers = key.public_key().public_numbers()
    if isinstance(key, rsa.RSAPrivateKey):
        n, e = (encode(number_bytes(number)) for number in (numbers.n, numbers.e))
        return {"kid": name, "kty": "RSA", "n": n, "e": e}
    x, y = (encode(number_bytes(number, 32)) for number in (numbers.x, numbers.y))
    return {"kid": name, "kty": "EC", "crv": "P-256", "x": x, "y": y}


def signature(algorithm, key, text):
    digest = hashes.SHA256()
    if algorithm == "RS256":
        return key.sign(text, padding.PKCS1v15(), digest)
    if algorithm == "PS256":
        return key.sign(text, padding.PSS(padding.MGF1(digest), 32), digest)
    if algorithm == "ES256":
        pair = utils.decode_dss_signature(key.sign(text, ec.ECDSA(digest)))
        return b"".join(number_bytes(number, 32) for number in pair)
    if algorithm == "HS256":
        public = number_bytes(key.public_key().public_numbers().n)
        return hmac.digest(public, text, hashlib.sha256)
    return b""


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answers.get(self.path)
        body = json.dumps(answer).encode()
        self.send_response(200 if answer else 503)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET


class MockProvider(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.keys = {"rsa": rsa_key(), "ec": ec_key(), "short": rsa_key(1024)}
        self.discovery = {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize?tenant=1",
            "token_endpoint": f"{self.url}/token",
            "userinfo_endpoint": f"{self.url}/userinfo",
            "jwks_uri": f"{self.url}/keys",
        }
        self.answers = {}
        self.describe_as()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def describe_as(self, **changes):
        self.answers["/.well-known/openid-configuration"] = self.discovery | changes

    def issue(self, nonce, /, header=None, key=None, userinfo=None, swapped=None, **changes):
        """A claim that is None is left out. `swapped` claims are changed after signing."""
        now = int(time.time())
        claims = {"iss": self.url, "aud": "muster", "sub": "ann", "nonce": nonce, "groups": []}
        claims |= {"iat": now, "exp": now + 600} | changes
        claims = {name: value for name, value in claims.items() if value is not None}
        header = {"alg": "RS256", "kid": "rsa"} | (header or {})
        text = f"{encode(header)}.{encode(claims)}"
        signed = signature(header["alg"], key or self.keys[header["kid"]], text.encode())
        token = f"{encode(header)}.{encode(claims | (swapped or {}))}.{encode(signed)}"
        self.answers["/token"] = {"id_token": token, "access_token": "opaque"}
        self.answers["/userinfo"] = {"sub": claims.get("sub")} | (userinfo or {})
        self.answers["/keys"] = {"keys": [public_jwk(*item) for item in self.keys.items()]}

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
