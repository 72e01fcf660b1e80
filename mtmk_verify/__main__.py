from mtmk_verify.cli import main

main()
