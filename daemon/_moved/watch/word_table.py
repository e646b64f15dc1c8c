from context_graph.daemon.cgctl._word_table import *
from context_graph.daemon.cgctl._word_table import main

if __name__ == "__main__":
    main()
