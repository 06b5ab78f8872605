"""An executor in Flask that knows only Planifest's contract: it sends no header, and posts once."""

import subprocess
from threading import Thread

import flask
import requests

app = flask.Flask(__name__)


def work(url, command):
    requests.post(url, json={"status": "RUNNING"})
    done = subprocess.run(command, capture_output=True, text=True)
    status = "FAILED" if done.returncode else "SUCCEEDED"
    requests.post(url, json={"status": status, "message": done.stdout + done.stderr})


@app.post("/execute")
def execute():
    job = flask.request.json
    assert job["taskId"]
    Thread(target=work, args=[job["callbackUrl"], job["spec"]["command"]]).start()
    return {"accepted": True}, 202
