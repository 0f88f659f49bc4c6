"""What any of our web servers needs. It takes Starlette and uvicorn, which are an extra."""
