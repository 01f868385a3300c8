"""A real JupyterLab on loopback, in a real browser."""

import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager


@contextmanager
def server(root, scratch):
    """Serve a folder with default settings, and yield a function from a notebook's path to its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--port-retries=0",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    private = {f"JUPYTER_{name}_DIR": str(scratch / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    with (scratch / "lab.log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", *options]
        env = os.environ | private | {"JUPYTER_TOKEN": token}
        process = subprocess.Popen(command, cwd=root, env=env, stdout=log, stderr=log)
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert process.poll() is None, (scratch / "lab.log").read_text()
            time.sleep(0.1)
        yield lambda path: f"http://127.0.0.1:{port}/lab/tree/{path}?token={token}&reset"
    finally:
        process.terminate()
        process.wait(30)


def open_notebook(browser, address, height=1000):
    page = browser.new_page(viewport={"width": 1300, "height": height})
    page.set_default_timeout(90_000)
    page.goto(address)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    return page


def run_all(page):
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")


def show_cell(page, text):
    """Scroll to the first code cell that holds the text. JupyterLab draws only the cells in view."""
    page.evaluate(
        """async text => {
            const book = jupyterapp.shell.currentWidget.content;
            book.activeCellIndex = book.widgets.findIndex(
                cell => cell.model.type === 'code' && cell.model.sharedModel.source.includes(text));
            await book.scrollToItem(book.activeCellIndex, 'start');
        }""",
        text,
    )
    return page.locator(".jp-Cell.jp-mod-active")
