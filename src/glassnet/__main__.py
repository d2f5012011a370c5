from glassnet.cli.main import main

raise SystemExit(main())
