from nrtr_cli.cli.app import app

app(prog_name="nrtr")
