"""The local lab's transport: the only code that knows Starlette and uvicorn."""
