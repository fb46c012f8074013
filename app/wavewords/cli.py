"""The command line."""

import typer

app = typer.Typer()


@app.callback()
def wavewords() -> None:
    """Classify time series as bags of words."""


@app.command()
def serve(
    host: str | None = None,
    port: int | None = None,
    models: str | None = None,
    workers: int | None = None,
    demo: bool | None = None,
) -> None:
    from wavewords.api.server import serve
    from wavewords.settings import load_settings

    serve(load_settings(host=host, port=port, models=models, workers=workers, demo=demo))


@app.command()
def worker(models: str | None = None) -> None:
    from wavewords.settings import load_settings
    from wavewords.training.cluster import run_worker

    run_worker(load_settings(models=models))


def main() -> None:
    app()
