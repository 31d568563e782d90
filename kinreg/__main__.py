from kinreg.cli import main

main()
