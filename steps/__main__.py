from steps.cli import start

start()
