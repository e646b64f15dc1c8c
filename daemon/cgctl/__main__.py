from context_graph.daemon.cgctl.main import main

main()
