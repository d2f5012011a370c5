"""The playground: any small network, on a toy set or on the user's own table."""
