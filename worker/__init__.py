"""A worker: Celery's pool of processes that run units, and the warden that watches over them.

warden            renews leases, enforces limits, sweeps, sends webhooks; never imports the engine
└── pool          Celery's main process; it forks, so it never touches the database
    └── children  claim and run units, and show the warden which in a slot each
"""
