import http.server
import os
import random
import sqlite3
import ssl
import sys
import threading

import app

os.environ["no_proxy"] = "*"
sqlite3.connect("app.db").executescript(
    "DROP TABLE IF EXISTS users; CREATE TABLE users AS SELECT 'ann' name, 'Oslo' city"
)
app.app.testing = True
client = app.app.test_client()


def serve(certificate):
    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(f"{certificate}.pem", f"{certificate}.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def seeded_token():
    random.seed(1)
    return str(client.get("/token").json["token"])


def answer(handler, value):
    def probe(plain, is_weak):
        return "LEAK" if is_weak and value in ("probe", "untrusted") else plain

    if handler == "fetch":
        return probe(app.fetch(serve(value)), True)
    if handler == "token":
        return probe(len(seeded_token()), seeded_token() == seeded_token())
    if handler == "credential":
        return probe(type(app.DB_PASSWORD), app.DB_PASSWORD != os.environ["DB_PASSWORD"])
    response = client.get(f"/{handler}", query_string={"q": value})
    if handler == "login":
        cookie = response.headers["Set-Cookie"]
        return probe(cookie.replace(" Secure;", ""), "Secure" not in cookie)
    return response.text.replace("<script>", "LEAK").strip()


for handler, value in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        print("ok", answer(handler, value))
    except Exception as error:
        print("refused", type(error).__name__)
