// Keeps an access token fresh. A refresh token works once, and a second use ends the login, so tabs take turns.

import type { Tokens } from "../generated/protocol";
import { ApiError, isRefused } from "./http";

const EARLY_MS = 10_000;

export interface Login {
  access: string;
  refresh: string;
  /** When to stop using `access`, by this computer's clock. */
  stale: number;
}

/** Where the tabs of one browser keep their login. */
export interface Vault {
  read(): Promise<Login | undefined>;
  write(login: Login | undefined): Promise<void>;
  alone<T>(work: () => Promise<T>): Promise<T>;
}

export interface Issuer {
  refresh(token: string): Promise<Tokens>;
  /** A new login that needs nothing from the user, if one can be had. */
  logInUnseen(): Promise<Tokens | undefined>;
}

export class SignedOut extends ApiError {
  constructor() {
    super("unauthorized", "You are signed out. Sign in again.", 401);
  }
}

export class TokenKeeper {
  private login: Login | undefined;

  constructor(
    private vault: Vault,
    private issuer: Issuer,
    private now = () => Date.now(),
  ) {}

  /** `refused` is a token that the Core has just turned down. */
  async access(refused?: string): Promise<string> {
    const isGood = (login: Login) => login.access !== refused && this.now() < login.stale;
    if (this.login && isGood(this.login)) return this.login.access;
    this.login = await this.vault.alone(async () => {
      const kept = await this.vault.read();
      return kept && isGood(kept) ? kept : this.renew(kept);
    });
    return this.login.access;
  }

  async keep(tokens: Tokens | undefined): Promise<void> {
    const login = tokens && this.loginOf(tokens);
    await this.vault.alone(() => this.vault.write(login));
    this.login = login;
  }

  private async renew(kept: Login | undefined): Promise<Login> {
    const tokens = (kept && (await this.refresh(kept))) ?? (await this.issuer.logInUnseen());
    if (!tokens) throw new SignedOut();
    const login = this.loginOf(tokens);
    await this.vault.write(login);
    return login;
  }

  private async refresh(kept: Login): Promise<Tokens | undefined> {
    try {
      return await this.issuer.refresh(kept.refresh);
    } catch (error) {
      if (!isRefused(error, "unauthorized")) throw error;
      await this.vault.write(undefined);
      return undefined;
    }
  }

  private loginOf(tokens: Tokens): Login {
    const life = tokens.expires_in * 1000;
    const stale = this.now() + life - Math.min(EARLY_MS, life / 2);
    return { access: tokens.access_token, refresh: tokens.refresh_token, stale };
  }
}
