"""What the workflow file says of one listed job."""

from msgspec import Struct


class JobSpec(Struct, frozen=True):
    """It holds only what is certain. Where several combinations fit the job, it has what they share."""

    # The job's id in the file, after those of its callers: `build`, or `linux/build`.
    key: str
    # The file that defines it, and its id there: the same for all calls of one reusable workflow.
    definition: str = ""
    # Its matrix values and its callers'. Nested keys are joined by dots.
    matrix: dict[str, str] = {}
    # Whether `matrix` has all of them.
    complete: bool = True
    # The inputs that its caller passes.
    inputs: dict[str, str] = {}
    # Its entry for an `include` list of the outermost job, as JSON. None unless that matrix is static.
    include: str | None = None
    # The keys of the jobs that it and its callers wait for. A caller's key stands for all that it calls.
    needs: tuple[str, ...] = ()
    # Its `if`, or a caller's, is false for this run whatever other jobs do.
    is_switched_off: bool = False
    # Its `if` lets it run after a job that it needs has failed.
    runs_after_failure: bool = False
    # It runs after failures and does nothing but look at the results of the jobs that it needs.
    is_gate: bool = False
    continue_on_error: bool | None = False
    # The keys of the matrices that it is in and that have `fail-fast` on.
    fail_fast: tuple[str, ...] = ()
    container: str | None = None
    # The step that configures the build, as a shell script with its variables. It is the author's text.
    configure: str | None = None

    @property
    def family(self) -> str:
        """Equal for the jobs of one matrix or, where there is none, for the calls of one reusable job."""
        return self.key if self.matrix else self.definition

    def is_part_of(self, key: str) -> bool:
        """Whether it is that job of the file, or is called by it."""
        return self.key == key or self.key.startswith(f"{key}/")

    def waits_for(self, other: "JobSpec") -> bool:
        return any(map(other.is_part_of, self.needs))

    def is_cancelled_by(self, failed: "JobSpec") -> bool:
        return any(map(failed.is_part_of, self.fail_fast))
