from ccrtools.cli import main

main()
