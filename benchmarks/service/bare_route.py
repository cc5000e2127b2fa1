"""A FastAPI route that only parses a body of rows: the least that a prediction over HTTP could take."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Rows(BaseModel):
    rows: list[dict[str, Any]]


@app.post("/predictions")
async def parse_rows(body: Rows) -> dict[str, int]:
    return {"rows": len(body.rows)}
