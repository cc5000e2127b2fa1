"""A named model's life in the workbench, and the question before a sealed set is deleted."""

import httpx

from tests.app.calls import as_file, body, succeed, table, upload
from tests.workbench.visiting import NARROW


def test_a_model_is_named_retrained_rolled_back_and_deleted(visit, service_url):
    with httpx.Client(base_url=service_url, timeout=90) as http:
        job, sealed = succeed(http), upload(http, sealed="true")
        body(http.post(f"/v1/jobs/{job['id']}/tests", json={"dataset_id": sealed["id"]}))
        with visit(f"{service_url}/#/jobs/{job['id']}/download", refusals=(409,), **NARROW) as user:
            user.field("Name").fill(name := f"price-{job['id'][-8:]}")
            user.press("Keep it")
            user.sees("It is the first version")
            user.drop(table(200).assign(y=lambda rows: rows.y + 3 * rows.b), zone="the new file")
            user.sees("Version 2 took live from version 1")
            user.audit()
            user.press("Make version 1 live")
            user.sees("version 2 to version 1")
            user.drop(new := table(3), zone="to predict")
            by_name = http.post(f"/v1/models/{name}/predictions/file?warnings=true", files=as_file(new))
            assert user.download("Download the predictions").read_bytes() == by_name.content
            user.link("Models").click()
            user.sees("live: version 1")

            for page, label, resting in (
                (f"models/{name}", name, "live"),
                (f"datasets/{sealed['id']}", "table.csv", job["id"]),
            ):
                user.page.goto(f"{service_url}/#/{page}")
                user.press(f"Delete {label}")
                user.press("Delete for good")
                user.page.get_by_role("alert").filter(has_text=resting).wait_for()
                assert http.get(f"/v1/{page}").status_code == 200
                user.press("Delete for good")
                user.page.wait_for_url(f"**/#/{page.partition('/')[0]}")
                assert http.get(f"/v1/{page}").status_code == 404
