from marketmood.cli.main import main

main(prog_name="marketmood")
