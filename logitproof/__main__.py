from logitproof.cli import main

main()
