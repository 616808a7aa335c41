from nrtr_cli.cli.process import collect_seldom


def main() -> None:
    collect_seldom()
    from nrtr_cli.cli.app import app

    app(prog_name="nrtr")


if __name__ == "__main__":
    main()
