"""Records or replays requests with a Python recorder, and prints what the client received.

Usage: client.py record|replay RECORDER "URL..." CASSETTE...
"""

import contextlib
import gzip
import json
import sys
from pathlib import Path

import betamax
import httpx
import requests
import responses
import responses._recorder
import vcr


@contextlib.contextmanager
def with_vcrpy(cassette, recording, client=requests):
    serializer = cassette.suffix[1:]
    options = {"serializer": serializer, "decode_compressed_response": serializer == "json"}
    with vcr.use_cassette(str(cassette), record_mode="all" if recording else "none", **options):
        yield client


@contextlib.contextmanager
def with_betamax(cassette, recording):
    session = requests.Session()
    recorder = betamax.Betamax(session, cassette_library_dir=str(cassette.parent))
    with recorder.use_cassette(cassette.stem, record="all" if recording else "none"):
        yield session


@contextlib.contextmanager
def with_responses(cassette, recording):
    with responses._recorder.Recorder() if recording else responses.RequestsMock() as mock:
        if not recording:
            mock._add_from_file(file_path=cassette)
        yield requests
        if recording:
            mock.dump_to_file(file_path=cassette)


RECORDERS = {
    "vcrpy": with_vcrpy,
    "vcrpy-httpx": lambda cassette, recording: with_vcrpy(cassette, recording, httpx),
    "betamax": with_betamax,
    "responses": with_responses,
}


def seen(response):
    body = response.content
    # Under requests, vcrpy hands over the stored bytes as they are.
    if body.startswith(b"\x1f\x8b"):
        body = gzip.decompress(body)
    headers = {name.lower(): value for name, value in response.headers.items()}
    return {"status": response.status_code, "headers": headers, "body": body.decode()}


mode, recorder, urls, *cassettes = sys.argv[1:]
for cassette in cassettes:
    with RECORDERS[recorder](Path(cassette), mode == "record") as client:
        print(json.dumps([seen(client.get(url)) for url in urls.split()]))
