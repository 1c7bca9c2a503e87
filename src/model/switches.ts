/** What an operator can change for the whole cluster while it runs. */
export interface Switches {
  readonly healthChecks: boolean;
  /** While off, no heartbeat instance, grace period or override runs out. */
  readonly expireInstances: boolean;
}

export const DEFAULT_SWITCHES: Switches = { healthChecks: true, expireInstances: true };
