"""The LeKiwi's task files."""
