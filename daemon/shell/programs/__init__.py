"""What is known of each program, in tables: its kind of work, its files, its options and its output."""
