"""Flawed handlers, one for each fixer."""

import os
import random
import sqlite3
import ssl
import subprocess
import urllib.request

import yaml
from flask import Flask, make_response, request
from lxml import etree

app = Flask(__name__)
DB_PASSWORD = "h7Kq-vn29-Tz4w"


@app.route("/user")
def user():
    name = request.args["q"]
    rows = sqlite3.connect("app.db").execute(f"SELECT city FROM users WHERE name = '{name}'")
    return {"rows": rows.fetchall()}


@app.route("/search")
def search():
    query = "SELECT city FROM users"
    if request.args["q"]:
        query += " WHERE name LIKE '%%%s%%'" % request.args["q"]
    return {"rows": sqlite3.connect("app.db").execute(query).fetchall()}


@app.route("/greet")
def greet():
    line = "printf '%s, ' hello " + request.args["q"]
    return {"said": subprocess.check_output(line, shell=True, text=True)}


@app.route("/shout")
def shout():
    return {"said": os.popen("echo " + request.args["q"] + " 2>&1").read()}


@app.route("/download")
def download():
    with open(os.path.join("files", request.args["q"])) as file:
        return {"text": file.read()}


@app.route("/parse")
def parse():
    parser = etree.XMLParser(resolve_entities=True)
    return {"text": etree.fromstring(request.args["q"], parser).text}


@app.route("/load")
def load():
    return {"data": yaml.load(request.args["q"], Loader=yaml.Loader)}


@app.route("/page")
def page():
    name = request.args["q"]
    return f"<p title='{name}'>Hello, {name}</p>"


@app.route("/token")
def token():
    reset_token = random.randint(10**11, 10**12 - 1)
    return {"token": reset_token}


@app.route("/login")
def login():
    response = make_response("welcome")
    response.set_cookie("session_id", "1", httponly=True)
    return response


def fetch(port):
    context = ssl._create_unverified_context()
    return urllib.request.urlopen(f"https://127.0.0.1:{port}/", context=context).status
