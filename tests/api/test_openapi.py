"""The OpenAPI document: its examples run, and generated requests get what it promises."""

import re
import subprocess
import sys


def test_the_docs_page_loads_only_from_the_service(server):
    links = re.findall(r'(?:src|href)="([^"]+)"', server.http.get("/docs").text)
    assert len(links) >= 2
    assert all(link.startswith("/") and server.http.get(link).status_code == 200 for link in links)


def test_every_example_runs_on_the_demo(start):
    server, ran = start("--demo"), 0
    for path, methods in server.http.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            content = operation.get("requestBody", {}).get("content", {})
            if method == "get" or "application/json" in content:
                values = {
                    one["name"]: one["example"] for one in operation["parameters"] if one["in"] == "path"
                }
                body = content.get("application/json", {}).get("example")
                reply = server.await_ready().http.request(method, path.format(**values), json=body)
                assert reply.is_success, (path, reply.text)
                ran += 1
    assert ran >= 15


def test_generated_requests_get_no_500_and_the_documented_shapes(start, tmp_path):
    server = start("--demo").await_ready()
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{server.url}/openapi.json",
        "--checks",
        checks,
    ]
    options = "--seed 1 --max-examples 10 --phases examples,fuzzing --request-timeout 60 --no-color"
    ended = subprocess.run(command + options.split(), cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout[-4000:] + ended.stderr
    assert len(server.events("request")) > 100
