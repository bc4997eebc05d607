import { expect, test } from "vitest";
import type { Tokens } from "../generated/protocol";
import { ApiError } from "./http";
import { SignedOut, TokenKeeper } from "./tokens";
import { vaultInMemory } from "./vault";

/** Tabs of one browser, and a Core whose refresh tokens work once. */
async function tabs(count: number) {
  const world = { now: 0, issued: 0, isDown: false };
  const issue = () =>
    ({
      access_token: `access ${++world.issued}`,
      refresh_token: `refresh ${world.issued}`,
      expires_in: 60,
    }) as Tokens;
  const refresh = (token: string) => {
    if (world.isDown) return Promise.reject(new ApiError("unavailable", "away"));
    return token === `refresh ${world.issued}`
      ? Promise.resolve(issue())
      : Promise.reject(new ApiError("unauthorized", "used"));
  };
  const [vault, issuer] = [vaultInMemory(), { refresh, logInUnseen: () => Promise.resolve(undefined) }];
  const keepers = Array.from({ length: count }, () => new TokenKeeper(vault, issuer, () => world.now));
  await keepers[0]?.keep(issue());
  return { world, access: () => Promise.all(keepers.map((keeper) => keeper.access())) };
}

test("tabs whose token expires together refresh it once", async () => {
  const { world, access } = await tabs(3);
  world.now = 60_000;
  expect(await access()).toEqual(["access 2", "access 2", "access 2"]);
});

test("a Core that is away signs nobody out, and one that refuses the token does", async () => {
  const { world, access } = await tabs(1);
  Object.assign(world, { now: 60_000, isDown: true });
  await expect(access()).rejects.toThrow("away");
  world.isDown = false;
  expect(await access()).toEqual(["access 2"]);
  Object.assign(world, { now: 120_000, issued: 7 });
  await expect(access()).rejects.toBeInstanceOf(SignedOut);
});
