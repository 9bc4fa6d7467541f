/**
 * A controller that is due every so many steps, and answers from another thread. Simulated time waits for each
 * answer, so a run does not depend on how quickly the answers come.
 */
export interface AsyncController {
  /** In steps. */
  period: number;
  /** Resolves to what makes the answer take effect. Until that is called, nothing has changed. */
  compute(): Promise<() => void>;
  fail(error: Error): void;
}

export class ControlLoop {
  private dueIn = 0;
  private question?: object;

  /** `wake` is called when time can go on. */
  constructor(
    private readonly controller: AsyncController,
    private readonly wake: () => void,
  ) {}

  get waiting(): boolean {
    return this.question != null;
  }

  /** How many steps may be taken now. At none, the controller is asked. */
  allowance(): number {
    if (this.dueIn === 0 && !this.question) void this.ask();
    return this.dueIn;
  }

  spend(steps: number): void {
    this.dueIn -= steps;
  }

  /** Ignore the answer that is on its way. */
  cancel(): void {
    this.question = undefined;
  }

  private async ask(): Promise<void> {
    const question = (this.question = {});
    const outcome = await this.controller.compute().catch((error: Error) => error);
    if (this.question !== question) return;
    try {
      if (outcome instanceof Error) throw outcome;
      outcome();
      this.question = undefined;
      this.dueIn = this.controller.period;
    } catch (error) {
      // The question stays open, so that a controller which has failed is not asked again.
      this.controller.fail(error as Error);
    }
    this.wake();
  }
}
