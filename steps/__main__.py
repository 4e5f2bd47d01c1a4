from guard.cli import start

start()
