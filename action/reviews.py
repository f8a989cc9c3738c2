"""Asks GitHub for a pull request's title and reviews. Only GraphQL tells which were edited."""

from __future__ import annotations

import http.client
import json
import os
import urllib.request
from dataclasses import dataclass
from typing import Any

QUERY = """
query ($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      author { login }
      headRefOid
      title
      reviews(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          author { __typename login }
          authorCanPushToRepository
          body
          commit { oid }
          lastEditedAt
          state
          submittedAt
        }
      }
    }
  }
}
"""


class GitHubError(Exception):
    pass


@dataclass(frozen=True)
class Review:
    reviewer: str
    is_by_person: bool
    can_push: bool
    body: str
    commit: str | None
    was_edited: bool
    state: str


@dataclass(frozen=True)
class PullRequest:
    author: str | None
    head: str
    title: str
    # Those that were submitted, oldest first.
    reviews: list[Review]


def read_pull_request(number: int, token: str) -> PullRequest:
    owner, name = os.environ["GITHUB_REPOSITORY"].split("/")
    variables = {"owner": owner, "name": name, "number": number, "after": None}
    nodes = []
    try:
        while True:
            pull = _ask(variables, token)["repository"]["pullRequest"]
            nodes += [node for node in pull["reviews"]["nodes"] if node["submittedAt"]]
            page = pull["reviews"]["pageInfo"]
            if not page["hasNextPage"]:
                break
            variables["after"] = page["endCursor"]
        nodes.sort(key=lambda node: node["submittedAt"])
        author = pull["author"] and pull["author"]["login"]
        reviews = [_review(node) for node in nodes]
        return PullRequest(author, pull["headRefOid"], pull["title"], reviews)
    except (OSError, http.client.HTTPException) as error:
        raise GitHubError(str(error)) from error
    except (KeyError, TypeError, ValueError) as error:
        raise GitHubError("the answer has an unknown form") from error


def _ask(variables: dict[str, Any], token: str) -> Any:
    request = urllib.request.Request(
        os.environ["GITHUB_GRAPHQL_URL"],
        json.dumps({"query": QUERY, "variables": variables}).encode(),
        {"Content-Type": "application/json", "User-Agent": "cflow"},
    )
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    with urllib.request.urlopen(request, timeout=30) as response:
        answer = json.load(response)
    if "errors" in answer:
        raise GitHubError("; ".join(error["message"] for error in answer["errors"]))
    return answer["data"]


def _review(node: Any) -> Review:
    # A deleted account has no author, and a commit that was pushed away may be gone.
    author = node["author"] or {"__typename": None, "login": "a deleted account"}
    return Review(
        reviewer=author["login"],
        is_by_person=author["__typename"] == "User",
        can_push=node["authorCanPushToRepository"],
        body=node["body"],
        commit=node["commit"] and node["commit"]["oid"],
        was_edited=node["lastEditedAt"] is not None,
        state=node["state"],
    )
