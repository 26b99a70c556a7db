"""The same job as a careful operator would script it: peers.py sdk|cli MEMBERS.json"""
import json
import subprocess
import sys


def with_sdk(wanted):
    import openstack

    identity = openstack.connect(cloud="admin").identity
    groups = {group.name: group.id for group in identity.groups(domain_id="default") if group.name in wanted}
    have = {name: {user["name"]: user["id"] for user in identity.get(f"/groups/{group}/users").json()["users"]}
            for name, group in groups.items()}
    ids = {name: user for members in have.values() for name, user in members.items()}
    for name, group in groups.items():
        for user in set(wanted[name]) - set(have[name]):
            identity.put(f"/groups/{group}/users/{ids[user]}").raise_for_status()
        for user in set(have[name]) - set(wanted[name]):
            identity.delete(f"/groups/{group}/users/{ids[user]}").raise_for_status()


def in_one_shell(commands):
    """One interactive client runs them all, which spares a start-up and a login for each."""
    return subprocess.run(["openstack", "--os-cloud", "admin"], input="\n".join(commands) + "\n",
                          capture_output=True, text=True, check=True).stdout


def with_cli(wanted):
    printed = in_one_shell(f"user list --group {group} -f json -c Name" for group in wanted)
    writes, at = [], 0
    for group, members in wanted.items():
        rows, at = json.JSONDecoder().raw_decode(printed, printed.index("[", at))
        have = {row["Name"] for row in rows}
        if additions := set(members) - have:
            writes.append(f"group add user {group} {' '.join(additions)}")
        if removals := have - set(members):
            writes.append(f"group remove user {group} {' '.join(removals)}")
    if writes:
        in_one_shell(writes)


with open(sys.argv[2]) as file:
    {"sdk": with_sdk, "cli": with_cli}[sys.argv[1]](json.load(file))
