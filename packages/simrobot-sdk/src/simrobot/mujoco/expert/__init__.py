"""The one scripted expert. It plans from a goal's conditions, for any robot that declares its arms."""
