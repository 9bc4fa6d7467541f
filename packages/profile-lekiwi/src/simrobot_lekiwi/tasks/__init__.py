"""The LeKiwi's tasks, each with a scripted expert."""
