"""What a stand-in for GitHub knows: repositories, pull requests, reviews, comments and releases."""

import base64
import json
import re
import subprocess
import time
from itertools import count

from spatialboard import clock
from tests.run.lab import git

HOME, FORMER_HOME = "boss/board", "boss/former"
# Far below what is asked for, so that every list has several pages.
PAGE = 2


def now():
    return clock.now().strftime("%Y-%m-%dT%H:%M:%SZ")


class StandIn:
    def __init__(self, folder):
        self.folder, self.ids = folder, count(1)
        self.pulls, self.releases, self.assets, self.runs = {}, {}, {}, []
        # What was wrong with a request or a reply, and the operations that were asked for.
        self.faults, self.asked = [], []
        self.troubles, self.unready = [], {}
        self.path(HOME).mkdir(parents=True)
        git(self.path(HOME), "init", "--quiet", "--bare", "--initial-branch", "main")

    def path(self, name):
        return self.folder / f"{name}.git"

    def fail(self, method, pattern, status=502, *, times=1, after=False, headers=(), do=None):
        """`after` lets the request take effect first. `do` is called in place of failing."""
        self.troubles += [(method, re.compile(pattern), after, status, dict(headers), do)] * times

    def trouble(self, method, path, after):
        for each in self.troubles:
            if (each[0], each[2]) == (method, after) and each[1].search(path):
                self.troubles.remove(each)
                return each[5]() if each[5] else (each[3], {"message": "Trouble"}, each[4])
        return None

    def basic_user(self, header):
        return header and base64.b64decode(header.split()[1]).decode().partition("token-of-")[2]

    def may_push(self, user, name):
        return user == name.partition("/")[0] or (user, name) == ("scorer", HOME)

    def is_ready(self, name):
        """A new fork is not there at once."""
        self.unready[name] = self.unready.get(name, 0) - 1
        return self.unready[name] < 0 and self.path(name).exists()

    def tip(self, name, branch):
        return (self.path(name) / "refs/heads" / branch).read_text().strip()

    def pushed(self):
        merged = git(self.path(HOME), "rev-list", "main").split()
        for number, pull in self.pulls.items():
            if pull["state"] == "closed":
                continue
            tip = self.tip(pull["fork"], pull["branch"])
            if tip != pull["sha"]:
                fetched = f"+{pull['branch']}:refs/pull/{number}/head"
                git(self.path(HOME), "fetch", "--quiet", self.path(pull["fork"]), fetched)
                if pull["sha"] and not self.is_within(pull["sha"], tip):
                    pull["events"].append({"event": "head_ref_force_pushed", "created_at": now()})
                    # GitHub is seen to do this after a rebase, and documents no rule for it.
                    for review in pull["reviews"]:
                        if review["state"] == "APPROVED":
                            review["commit_id"] = tip
                pull |= {"sha": tip, "updated_at": now()}
                self.runs.append({"head_sha": tip, "created_at": now()})
            if tip in merged:
                pull |= {"merged_at": now(), "state": "closed"}

    def is_within(self, commit, other):
        asked = ["git", "-C", self.path(HOME), "merge-base", "--is-ancestor", commit, other]
        return subprocess.run(asked).returncode == 0

    def review(self, number, who, state="APPROVED"):
        pull = self.pulls[number]
        # Times are in whole seconds, and a person is slower than a test.
        while any(event["created_at"] == now() for event in pull["events"]):
            time.sleep(0.05)
        review = {"state": state, "commit_id": pull["sha"], "submitted_at": now()}
        pull["reviews"].append({"user": {"login": who}, **review})
        pull["updated_at"] = now()

    def comments(self, number):
        return [comment["body"] for comment in self.pulls[number]["comments"]]

    def asset(self, host, path):
        if host == "github.com":
            found = (
                at
                for at, each in self.assets.items()
                if each["browser_download_url"].endswith(path)
            )
            return (
                302,
                b"",
                {"Location": f"https://release-assets.githubusercontent.com/{next(found)}"},
            )
        return 200, self.assets[int(path[1:])]["content"]

    def repository(self, name, user):
        owner, short = name.split("/")
        may = dict.fromkeys(("admin", "push"), self.may_push(user, name)) | {"pull": True}
        addresses = {"clone_url": f"https://github.com/{name}.git", "default_branch": "main"}
        return {
            "name": short,
            "full_name": name,
            "owner": {"login": owner},
            "permissions": may,
            **addresses,
        }

    def pull(self, number):
        pull = self.pulls[number]
        fields = ("state", "draft", "updated_at", "merged_at", "title", "body")
        shown = {name: pull.get(name) for name in fields}
        return shown | {
            "number": number,
            "user": {"login": pull["author"]},
            "head": {
                "sha": pull["sha"],
                "ref": pull["branch"],
                "repo": {"full_name": pull["fork"]},
            },
            "base": {"ref": pull["base"]},
            "html_url": f"https://github.com/{HOME}/pull/{number}",
        }

    def release(self, name):
        upload = f"https://uploads.github.com/repos/{name}/releases/1/assets{{?name,label}}"
        return {"id": 1, "tag_name": self.releases[name], "upload_url": upload}

    def answer(self, operation, path, user, query, body):
        self.asked.append(operation)
        parts = path.split("/")
        name, last = "/".join(parts[2:4]), next((int(p) for p in parts[4:] if p.isdecimal()), None)
        fields = json.loads(body) if body and operation != "repos/upload-release-asset" else {}

        def page(rows, within=None):
            end = PAGE * int(query.get("page", 1))
            more = (
                {"Link": f'<https://api.github.com{path}?page=0>; rel="next"'} if rows[end:] else {}
            )
            return 200, {within: rows[end - PAGE : end]} if within else rows[end - PAGE : end], more

        match operation:
            case "users/get-authenticated":
                return 200, {"login": user, "id": 7}, {}
            case "repos/get":
                return 200, self.repository(name, user), {}
            case "repos/create-fork":
                # GitHub gives a fork another name if its owner has one such repository already.
                if not self.path(fork := f"{user}/board-1").exists():
                    git(self.folder, "clone", "--quiet", "--bare", self.path(name), self.path(fork))
                    self.unready[fork] = 1
                return 202, self.repository(fork, user), {}
            case "pulls/list":
                waiting = (n for n, pull in self.pulls.items() if pull["state"] == "open")
                return page(
                    [
                        self.pull(n)
                        for n in waiting
                        if query.get("head") in (None, self.pulls[n]["head"])
                    ]
                )
            case "pulls/create":
                owner, branch = fields["head"].split(":")
                assert all(
                    pull["state"] == "closed"
                    for pull in self.pulls.values()
                    if pull["head"] == fields["head"]
                )
                self.pulls[number := len(self.pulls) + 1] = fields | {
                    "fork": HOME if owner == "boss" else f"{owner}/board-1",
                    **{"branch": branch, "author": user, "sha": None, "merged_at": None},
                    **{"draft": fields.get("draft", False), "state": "open"},
                    **{"reviews": [], "comments": [], "events": []},
                }
                self.pushed()
                return 201, self.pull(number), {}
            case "pulls/get":
                return 200, self.pull(last), {}
            case "pulls/list-reviews":
                return page(self.pulls[last]["reviews"])
            case "issues/list-events":
                return page(self.pulls[last]["events"])
            case "issues/list-comments":
                return page(self.pulls[last]["comments"])
            case "issues/create-comment":
                self.pulls[last]["comments"].append(fields | {"user": {"login": user}})
                self.pulls[last]["updated_at"] = now()
                return 201, fields, {}
            case "actions/list-workflow-runs-for-repo":
                return page(
                    [run for run in self.runs if run["head_sha"] == query["head_sha"]],
                    "workflow_runs",
                )
            case "repos/list-pull-requests-associated-with-commit":
                near = git(self.path(name), "rev-list", "--parents", "-1", parts[5]).split()
                own = {near[0], *near[2:]}
                return page([self.pull(n) for n, pull in self.pulls.items() if pull["sha"] in own])
            case "repos/get-release-by-tag":
                return (200, self.release(name), {}) if name in self.releases else (404, {}, {})
            case "repos/create-release":
                assert self.may_push(user, name) and name not in self.releases
                self.releases[name] = fields["tag_name"]
                return 201, self.release(name), {}
            case "repos/list-release-assets":
                own = (a for a in self.assets.values() if f"/{name}/" in a["browser_download_url"])
                return page([{k: v for k, v in each.items() if k != "content"} for each in own])
            case "repos/upload-release-asset":
                url = f"https://github.com/{name}/releases/download/{self.releases[name]}/{query['name']}"
                assert url not in (each["browser_download_url"] for each in self.assets.values())
                shown = {"id": next(self.ids), "name": query["name"], "state": "uploaded"}
                shown |= {"size": len(body), "browser_download_url": url}
                self.assets[shown["id"]] = shown | {"content": body}
                return 201, shown, {}
            case "repos/delete-release-asset":
                del self.assets[last]
                return 204, None, {}
        raise NotImplementedError(operation)
