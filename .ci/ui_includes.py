"""Fails if the window includes, directly or not, a header of the core that is not listed here.

The window sees values and the session, so that a change to the store or to the network code does not rebuild it.
"""

import re
import sys
from collections import deque
from fnmatch import fnmatch
from pathlib import Path

VALUES = """
    base/* policy/*
    admin/audit_entry admin/key_orders admin/orders alerts/active_alert doctor/finding
    ledger/call_record ledger/hold_account ledger/totals limiter/readings
    billing/provider_export billing/reconciliation billing/statement billing/statement_sheet
    ledger/call_query ledger/typed_time ledger/usage_query
    monitor/bucket_list monitor/call_list monitor/chart_query monitor/pages monitor/routing monitor/snapshot
    monitor/status monitor/trial_result monitor/user_list monitor/workload
    net/endpoint net/log queue/writer_report redis/address relay/dialect relay/event_stream replay/replay_report
    spend/cause spend/day_span spend/spend_report
    store/client_key store/outcome store/rules store/verdict store/workspace_address
    trends/charts trends/headline watch/watch_adoption watch/watch_findings watch/watch_rules
"""
SESSION = """
    session/job session/jobs session/mailbox session/profile session/reviewer session/session session/spend_reader
    session/worker
"""
TEST_CLIENT = """
    client/batch_plan client/batch_queue client/batch_run client/chat_client client/chat_request
    client/prompt_rows client/results_file client/row_result http/json
"""
ALLOWED = [f"core/{name}.h" for name in f"{VALUES} {SESSION} {TEST_CLIENT}".split()]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def is_forbidden(header: str) -> bool:
    if header.startswith("core/"):
        return not any(fnmatch(header, pattern) for pattern in ALLOWED)
    return header.startswith(("boost/asio", "boost/beast"))


def forbidden_chains(root: Path) -> list[list[str]]:
    """For each forbidden header that the window reaches, a shortest chain of includes that leads there."""
    sources = sorted(path for folder in ("ui", "app/console") for path in (root / folder).rglob("*")
                     if path.suffix in (".h", ".cpp"))
    chains = deque([path.relative_to(root).as_posix()] for path in sources)
    seen = {chain[0] for chain in chains}
    found = []
    while chains:
        chain = chains.popleft()
        for header in INCLUDE.findall((root / chain[-1]).read_text(encoding="utf-8")):
            if header in seen:
                continue
            seen.add(header)
            if is_forbidden(header):
                found.append([*chain, header])
            elif (root / header).is_file():
                chains.append([*chain, header])
    return found


def main() -> int:
    chains = forbidden_chains(Path(__file__).resolve().parent.parent)
    for chain in chains:
        print(" -> ".join(chain), file=sys.stderr)
    if chains:
        print("The window may see only values and the session. Add a job to core/session/jobs.h or, for a header "
              "of plain values, list it in .ci/ui_includes.py.", file=sys.stderr)
    return 1 if chains else 0


if __name__ == "__main__":
    sys.exit(main())
